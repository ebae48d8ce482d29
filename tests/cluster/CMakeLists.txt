file(GLOB cluster_test_sources CONFIGURE_DEPENDS *.cc)
cellfs_add_test(cluster_tests ${cluster_test_sources})
target_link_libraries(cluster_tests PRIVATE cellfs_cluster)
set_source_files_properties(services.cc PROPERTIES
  COMPILE_DEFINITIONS CELLFS_SERVICES_SCRIPT="${PROJECT_SOURCE_DIR}/mount-scripts/services.sh")
