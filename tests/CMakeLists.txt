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
  if(fs_test_sources)
    cellfs_add_test(fs_tests ${fs_test_sources})
    foreach(library cellfs_records cellfs_text cellfs_engine)
      target_link_libraries(fs_tests PRIVATE $<TARGET_NAME_IF_EXISTS:${library}>)
    endforeach()
  endif()

  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/store/CMakeLists.txt)
    add_subdirectory(store)
  endif()
endif()

foreach(folder fuzz bench)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
