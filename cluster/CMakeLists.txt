# Sockets, retries and locations, which both kinds of client share.
file(GLOB net_sources CONFIGURE_DEPENDS net/*.cc)
add_library(cellfs_net ${net_sources})
target_link_libraries(cellfs_net PUBLIC cellfs_model)

add_subdirectory(hbase)
add_subdirectory(root)
add_subdirectory(zookeeper)

find_package(OpenSSL REQUIRED)

# Our own cluster. Its folders depend on each other in this order only.
file(GLOB cluster_sources CONFIGURE_DEPENDS rpc/*.cc protocol/*.cc replica/*.cc client/*.cc daemon/*.cc
     regionserver/*.cc master/*.cc)
add_library(cellfs_cluster ${cluster_sources})
target_link_libraries(cellfs_cluster PUBLIC cellfs_net cellfs_root cellfs_zookeeper PRIVATE OpenSSL::SSL)
