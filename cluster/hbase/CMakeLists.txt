# Apache HBase as a Database, over its own RPC.
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

file(GLOB hbase_sources CONFIGURE_DEPENDS *.cc wire/*.cc)
add_library(cellfs_hbase ${hbase_sources})
target_include_directories(cellfs_hbase SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(cellfs_hbase PUBLIC cellfs_net PRIVATE cellfs_engine)
