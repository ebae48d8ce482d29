#include "cluster/root/hdfs/java.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <future>

#include "cluster/root/hdfs/installation.h"
#include "store/model/error.h"

namespace cellfs::java {
namespace {

jni::Machine* StartMachine() {
  const std::filesystem::path path = FindJavaLibrary();
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  const auto create = reinterpret_cast<jni::CreateMachine>(library ? dlsym(library, "JNI_CreateJavaVM") : nullptr);
  if (!create) throw Error(Fault::kNotSupported, "cannot load Java: {}", dlerror());  // NOLINT(concurrency-mt-unsafe)

  const std::vector<std::string> texts = JavaOptions();
  std::vector<jni::Option> list(texts.size());
  std::ranges::transform(texts, list.begin(), [](const std::string& text) { return jni::Option{text.c_str()}; });
  const jni::Options options{jni::kVersion, static_cast<int32_t>(list.size()), list.data()};
  jni::Machine* machine = nullptr;
  jni::Thread* thread = nullptr;
  const int32_t status = create(&machine, &thread, &options);
  if (status == jni::kUnknownVersion) {
    throw Error(Fault::kNotSupported, "an hdfs:// root needs Java 25, and {} is older", path.native())
        .WithRemedy("set JAVA_HOME to a newer one");
  }
  if (status != jni::kOk) {
    throw Error(Fault::kInvalid, "Java did not start").WithRemedy("see its message, and CELLFS_JAVA_OPTIONS");
  }
  jni::kDetachCurrentThread(machine);
  return machine;
}

jni::Thread* ThisThread() {
  // A JVM should not be created on a process's first thread.
  static jni::Machine* const machine = std::async(std::launch::async, StartMachine).get();
  // A key's destructor runs after those of thread_local objects, which may still call Java.
  static const pthread_key_t attached = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void* /*thread*/) { jni::kDetachCurrentThread(machine); });
    return key;
  }();
  jni::Thread* thread = nullptr;
  if (jni::kGetEnv(machine, &thread, jni::kVersion) == jni::kOk) return thread;
  if (jni::kAttachCurrentThreadAsDaemon(machine, &thread, nullptr) != jni::kOk) {
    throw Error(Fault::kIo, "Java has no room for another thread");
  }
  pthread_setspecific(attached, thread);
  return thread;
}

// The text begins with the exception's class. For one that a server threw, that class follows in brackets.
Error ErrorFor(std::string_view text) {
  static constexpr auto kFaults = std::to_array<std::pair<std::string_view, Fault>>({
      {"AccessControlException", Fault::kDenied},
      {"AlreadyBeingCreatedException", Fault::kExists},
      {"FileAlreadyExistsException", Fault::kExists},
      {"FileNotFoundException", Fault::kNotFound},
      {"IllegalArgumentException", Fault::kInvalid},
      {"QuotaExceededException", Fault::kNoSpace},
      {"QuotaByStorageTypeExceededException", Fault::kNoSpace},
      {"MaxDirectoryItemsExceededException", Fault::kNoSpace},
      {"URISyntaxException", Fault::kInvalid},
  });
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view type = line.substr(0, line.find(':'));
  // Older clients call getSubject, which Java 25 refuses.
  if (type.ends_with("NoClassDefFoundError") || type.ends_with("NoSuchMethodError") ||
      line.ends_with("getSubject is not supported")) {
    return Error(Fault::kNotSupported, "an hdfs:// root needs the client of Hadoop 3.4.3 or later: {}", line)
        .WithRemedy("put the hadoop command on the path, or set CLASSPATH to Hadoop's jars");
  }
  const auto* known = std::ranges::find_if(
      kFaults, [&](const auto& entry) { return type.find(entry.first) != std::string_view::npos; });
  return {known == kFaults.end() ? Fault::kIo : known->second, "HDFS: {}", line};
}

// Calls a function of the interface, and throws what that has thrown.
template <typename Function, typename... Args>
auto Checked(const Function& function, Args... args) {
  jni::Thread* const thread = ThisThread();
  const auto check = [thread] {
    jni::Object* const thrown = jni::kExceptionOccurred(thread);
    if (!thrown) return;
    jni::kExceptionClear(thread);
    // Without memory, describing one exception throws the next.
    static thread_local bool describing = false;
    std::string text = "java.lang.OutOfMemoryError";
    const Object exception(thrown);
    if (!std::exchange(describing, true)) {
      try {
        text = Text(exception);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the text above stands
      }
      describing = false;
    }
    throw ErrorFor(text);
  };
  if constexpr (std::is_void_v<decltype(function(thread, args...))>) {
    function(thread, args...);
    check();
  } else {
    const auto result = function(thread, args...);
    check();
    return result;
  }
}

Object Class(const char* name) { return Object(Checked(jni::kFindClass, name)); }

}  // namespace

Object::Object(jni::Object* local) {
  if (!local) return;
  jni::Thread* const thread = ThisThread();
  global_.reset(jni::kNewGlobalRef(thread, local));
  jni::kDeleteLocalRef(thread, local);
}

void Object::Release::operator()(jni::Object* global) const { jni::kDeleteGlobalRef(ThisThread(), global); }

Object String(const std::string& text) { return Object(Checked(jni::kNewStringUtf, text.c_str())); }

std::string Text(const Object& object) {
  static const Method<Object> to_string("java/lang/Object", "toString", "()Ljava/lang/String;");
  const Object string = to_string(object);
  const char* const characters = Checked(jni::kGetStringUtfChars, string.get(), nullptr);
  std::string text = characters;
  jni::kReleaseStringUtfChars(ThisThread(), string.get(), characters);
  return text;
}

bool IsInstance(const Object& object, const char* type) {
  return Checked(jni::kIsInstanceOf, object.get(), Class(type).get());
}

Object Constant(const std::string& type, const char* name) {
  const Object owner = Class(type.c_str());
  jni::Member* const field = Checked(jni::kGetStaticFieldId, owner.get(), name, ("L" + type + ";").c_str());
  return Object(Checked(jni::kGetStaticObjectField, owner.get(), field));
}

Object ArrayOfOne(const char* type, const Object& element) {
  return Object(Checked(jni::kNewObjectArray, 1, Class(type).get(), element.get()));
}

std::vector<Object> Elements(const Object& array) {
  std::vector<Object> elements(array ? Checked(jni::kGetArrayLength, array.get()) : 0);
  int32_t index = 0;
  for (Object& element : elements) element = Object(Checked(jni::kGetObjectArrayElement, array.get(), index++));
  return elements;
}

Object ByteArray(int32_t size) { return Object(Checked(jni::kNewByteArray, size)); }

void CopyInto(const Object& byte_array, std::string_view bytes) {
  Checked(jni::kSetByteArrayRegion, byte_array.get(), 0, static_cast<int32_t>(bytes.size()), bytes.data());
}

Object BufferOver(std::span<char> memory) {
  return Object(Checked(jni::kNewDirectByteBuffer, memory.data(), std::ssize(memory)));
}

template <typename Result>
Method<Result>::Method(const char* type, const char* name, const char* signature)
    : method_(Checked(jni::kGetMethodId, Class(type).get(), name, signature)) {}

template <typename Result>
Result Method<Result>::Call(const Object& self, const jni::Value* arguments) const {
  const auto call = [&](const auto& function) { return Checked(function, self.get(), method_, arguments); };
  if constexpr (std::is_void_v<Result>) {
    call(jni::kCallVoidMethod);
  } else if constexpr (std::is_same_v<Result, bool>) {
    return call(jni::kCallBooleanMethod);
  } else if constexpr (std::is_same_v<Result, int16_t>) {
    return call(jni::kCallShortMethod);
  } else if constexpr (std::is_same_v<Result, int64_t>) {
    return call(jni::kCallLongMethod);
  } else {
    return Object(call(jni::kCallObjectMethod));
  }
}

template class Method<void>;
template class Method<bool>;
template class Method<int16_t>;
template class Method<int64_t>;
template class Method<Object>;

Factory::Factory(const char* type, const char* name, const char* signature)
    : class_(Checked(jni::kNewGlobalRef, Class(type).get())),
      constructs_(std::string_view(name) == "<init>"),
      method_(constructs_ ? Checked(jni::kGetMethodId, class_, name, signature)
                          : Checked(jni::kGetStaticMethodId, class_, name, signature)) {}

Object Factory::Call(const jni::Value* arguments) const {
  return Object(constructs_ ? Checked(jni::kNewObject, class_, method_, arguments)
                            : Checked(jni::kCallStaticObjectMethod, class_, method_, arguments));
}

}  // namespace cellfs::java
