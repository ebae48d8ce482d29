#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cellfs {

// libjvm.so, of $JAVA_HOME or else of the `java` on the path.
std::filesystem::path FindJavaLibrary();

// The options of a JVM for Hadoop's client. Its class path is $HADOOP_CONF_DIR and $CLASSPATH, and unless those hold
// Hadoop's jars, what `hadoop classpath` prints. $CELLFS_JAVA_OPTIONS come last, so they win.
std::vector<std::string> JavaOptions();

}  // namespace cellfs
