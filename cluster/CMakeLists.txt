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

# Most of the time for one of these files goes to the templates that it shares with its neighbours.
set_target_properties(cellfs_cluster PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source ${cluster_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
