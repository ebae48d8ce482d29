cmake_minimum_required(VERSION 3.25)
project(cellfs VERSION 0.2.0 LANGUAGES CXX)

include(cmake/compiler.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

include_directories(${PROJECT_SOURCE_DIR})

add_subdirectory(store)
add_subdirectory(cluster)
add_subdirectory(fs)
add_subdirectory(cli)

include(cmake/install.cmake)

option(CELLFS_TESTS "Build the unit tests, which need GoogleTest" OFF)
enable_testing()
add_subdirectory(tests)

cellfs_compile_by_folder(${PROJECT_SOURCE_DIR})
