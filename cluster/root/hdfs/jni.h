#pragma once

#include <cstddef>
#include <cstdint>

// The part of the Java Native Interface that is used here, so that building needs no JDK. It is a binary interface:
// the specification fixes each function's index in its table, for every JVM.
namespace cellfs::jni {

inline constexpr int32_t kVersion = 0x00180000;  // The newest that Java 25 has.
inline constexpr int32_t kOk = 0;
inline constexpr int32_t kUnknownVersion = -3;

struct Object;
struct Member;  // A method or a field.

union Value {
  bool boolean;
  int16_t int16;
  int32_t int32;
  int64_t int64;
  Object* object;
};

struct Option {
  const char* text;
  void* extra;
};

struct Options {
  int32_t version;
  int32_t count;
  const Option* options;
  bool ignore_unknown;
};

using AnyFunction = void (*)();
struct Machine {
  const AnyFunction* table;
};
struct Thread {  // JNIEnv.
  const AnyFunction* table;
};

template <typename Owner, size_t index, typename Result, typename... Args>
struct Function {
  Result operator()(Owner* owner, Args... args) const {
    return reinterpret_cast<Result (*)(Owner*, Args...)>(owner->table[index])(owner, args...);
  }
};

using CreateMachine = int32_t (*)(Machine**, Thread**, const Options*);
inline constexpr Function<Machine, 5, int32_t> kDetachCurrentThread;
inline constexpr Function<Machine, 6, int32_t, Thread**, int32_t> kGetEnv;
inline constexpr Function<Machine, 7, int32_t, Thread**, std::nullptr_t> kAttachCurrentThreadAsDaemon;

template <size_t index, typename Result>
using Call = Function<Thread, index, Result, Object*, Member*, const Value*>;
template <size_t index>
using Lookup = Function<Thread, index, Member*, Object*, const char*, const char*>;

inline constexpr Function<Thread, 6, Object*, const char*> kFindClass;
inline constexpr Function<Thread, 15, Object*> kExceptionOccurred;
inline constexpr Function<Thread, 17, void> kExceptionClear;
inline constexpr Function<Thread, 21, Object*, Object*> kNewGlobalRef;
inline constexpr Function<Thread, 22, void, Object*> kDeleteGlobalRef;
inline constexpr Function<Thread, 23, void, Object*> kDeleteLocalRef;
inline constexpr Call<30, Object*> kNewObject;
inline constexpr Function<Thread, 32, bool, Object*, Object*> kIsInstanceOf;
inline constexpr Lookup<33> kGetMethodId;
inline constexpr Call<36, Object*> kCallObjectMethod;
inline constexpr Call<39, bool> kCallBooleanMethod;
inline constexpr Call<48, int16_t> kCallShortMethod;
inline constexpr Call<54, int64_t> kCallLongMethod;
inline constexpr Call<63, void> kCallVoidMethod;
inline constexpr Lookup<113> kGetStaticMethodId;
inline constexpr Call<116, Object*> kCallStaticObjectMethod;
inline constexpr Lookup<144> kGetStaticFieldId;
inline constexpr Function<Thread, 145, Object*, Object*, Member*> kGetStaticObjectField;
inline constexpr Function<Thread, 167, Object*, const char*> kNewStringUtf;
inline constexpr Function<Thread, 169, const char*, Object*, bool*> kGetStringUtfChars;
inline constexpr Function<Thread, 170, void, Object*, const char*> kReleaseStringUtfChars;
inline constexpr Function<Thread, 171, int32_t, Object*> kGetArrayLength;
inline constexpr Function<Thread, 172, Object*, int32_t, Object*, Object*> kNewObjectArray;
inline constexpr Function<Thread, 173, Object*, Object*, int32_t> kGetObjectArrayElement;
inline constexpr Function<Thread, 176, Object*, int32_t> kNewByteArray;
inline constexpr Function<Thread, 208, void, Object*, int32_t, int32_t, const char*> kSetByteArrayRegion;
inline constexpr Function<Thread, 229, Object*, char*, int64_t> kNewDirectByteBuffer;

}  // namespace cellfs::jni
