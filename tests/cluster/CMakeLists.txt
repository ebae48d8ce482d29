file(GLOB cluster_test_sources CONFIGURE_DEPENDS *.cc)
cellfs_add_test(cluster_tests ${cluster_test_sources})
target_link_libraries(cluster_tests PRIVATE cellfs_cluster)
set_source_files_properties(services.cc PROPERTIES
  COMPILE_DEFINITIONS CELLFS_SERVICES_SCRIPT="${PROJECT_SOURCE_DIR}/mount-scripts/services.sh")

# Tests with Hdfs in their name need Hadoop, so they are a test of their own.
add_test(NAME hdfs_tests COMMAND cluster_tests --gtest_brief=1 --gtest_filter=*Hdfs*)
set_tests_properties(hdfs_tests PROPERTIES LABELS hdfs)
set(filter "*")
if(CELLFS_SANITIZE MATCHES thread)
  set(filter "*Concurren*")
endif()
set_tests_properties(cluster_tests PROPERTIES ENVIRONMENT "GTEST_FILTER=${filter}-*Hdfs*")
set_source_files_properties(fixture_test.cc PROPERTIES
  COMPILE_DEFINITIONS CELLFS_CLUSTER_FIXTURE="${CMAKE_CURRENT_SOURCE_DIR}/fixture-v1")
