#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/root/hdfs/jni.h"

// Calls into a JVM inside this process, from any thread. The first starts it. A Java exception is thrown as an Error.
namespace cellfs::java {

class Object {
 public:
  Object() = default;
  // Takes the place of a local reference, which may be null.
  explicit Object(jni::Object* local);

  [[nodiscard]] jni::Object* get() const { return global_.get(); }
  explicit operator bool() const { return global_ != nullptr; }

 private:
  struct Release {
    void operator()(jni::Object* global) const;
  };
  std::unique_ptr<jni::Object, Release> global_;
};

Object String(const std::string& text);
// What its toString gives.
std::string Text(const Object& object);
bool IsInstance(const Object& object, const char* type);
// The value of an enum.
Object Constant(const std::string& type, const char* name);
Object ArrayOfOne(const char* type, const Object& element);
// Empty for null.
std::vector<Object> Elements(const Object& array);
Object ByteArray(int32_t size);
void CopyInto(const Object& byte_array, std::string_view bytes);
// A ByteBuffer whose memory is this.
Object BufferOver(std::span<char> memory);

inline jni::Value Argument(const Object& value) { return {.object = value.get()}; }
inline jni::Value Argument(bool value) { return {.boolean = value}; }
inline jni::Value Argument(int16_t value) { return {.int16 = value}; }
inline jni::Value Argument(int32_t value) { return {.int32 = value}; }
inline jni::Value Argument(int64_t value) { return {.int64 = value}; }

// Result is void, bool, int16_t, int64_t or Object. The signature is in the JVM's notation.
template <typename Result>
class Method {
 public:
  Method(const char* type, const char* name, const char* signature);

  template <typename... Args>
  Result operator()(const Object& self, const Args&... args) const {  // NOLINT(modernize-use-nodiscard)
    return Call(self, std::array<jni::Value, sizeof...(Args)>{Argument(args)...}.data());
  }

 private:
  Result Call(const Object& self, const jni::Value* arguments) const;

  jni::Member* method_;
};

// A static method that returns an object, or a constructor, whose name is <init>.
class Factory {
 public:
  Factory(const char* type, const char* name, const char* signature);

  template <typename... Args>
  Object operator()(const Args&... args) const {
    return Call(std::array<jni::Value, sizeof...(Args)>{Argument(args)...}.data());
  }

 private:
  Object Call(const jni::Value* arguments) const;

  jni::Object* class_;  // Never released, so that a static Factory needs no JVM at exit.
  bool constructs_;
  jni::Member* method_;
};

}  // namespace cellfs::java
