if(CELLFS_TESTS)
  find_package(GTest REQUIRED)

  # Makes one GoogleTest binary from the sources that follow, and one ctest entry for it.
  function(cellfs_add_test name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE GTest::gmock_main)
    target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <gtest/gtest.h>)
    add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  endfunction()

  file(GLOB fs_test_sources CONFIGURE_DEPENDS fs/*.cc)
  cellfs_add_test(fs_tests ${fs_test_sources})
  target_link_libraries(fs_tests PRIVATE cellfs_records cellfs_text cellfs_engine)

  add_subdirectory(fuse)
  add_subdirectory(store)
  add_subdirectory(cluster)
  add_subdirectory(hbase)
endif()

add_subdirectory(fuzz)
add_subdirectory(bench)
add_subdirectory(cluster_bench)
