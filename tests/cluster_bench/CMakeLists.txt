if(CELLFS_BENCHMARKS)
  add_executable(cluster_client cluster_client.cc)
  target_link_libraries(cluster_client PRIVATE cellfs_cluster cellfs_hbase)
endif()
