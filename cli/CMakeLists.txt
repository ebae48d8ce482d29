find_package(CLI11 REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

file(GLOB cli_sources CONFIGURE_DEPENDS *.cc)
add_executable(cellfs ${cli_sources})
target_link_libraries(cellfs PRIVATE cellfs_fuse cellfs_engine cellfs_cluster cellfs_hbase CLI11::CLI11 PkgConfig::httplib)
target_compile_definitions(cellfs PRIVATE CELLFS_VERSION="${PROJECT_VERSION}")
set_target_properties(cellfs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
