cellfs_add_test(hbase_tests spool_test.cc version_test.cc)
target_link_libraries(hbase_tests PRIVATE cellfs_hbase)

# test_histories.py runs it against a real HBase.
add_executable(hbase_histories histories.cc)
target_link_libraries(hbase_histories PRIVATE cellfs_hbase cellfs_engine)
