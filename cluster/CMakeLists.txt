# Sockets, retries and locations, which both kinds of client share.
file(GLOB net_sources CONFIGURE_DEPENDS net/*.cc)
add_library(cellfs_net ${net_sources})
target_link_libraries(cellfs_net PUBLIC cellfs_model)

add_subdirectory(hbase)
add_subdirectory(root)
add_subdirectory(zookeeper)

add_library(cellfs_cluster INTERFACE)
target_link_libraries(cellfs_cluster INTERFACE cellfs_net cellfs_root cellfs_zookeeper)
