# CELLFS_TEST_SCALE=N in the environment multiplies the seeds and sizes of store_tests.
add_library(test_store OBJECT simulated_disk.cc test_store.cc)
target_link_libraries(test_store PUBLIC cellfs_engine)

file(GLOB store_test_sources CONFIGURE_DEPENDS *_test.cc)
cellfs_add_test(store_tests ${store_test_sources} actions.cc comparison.cc reference.cc simulation.cc)
target_link_libraries(store_tests PRIVATE test_store)
target_compile_definitions(store_tests PRIVATE CELLFS_STORE_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
# Full optimisation of these costs more than it saves.
target_compile_options(store_tests PRIVATE -O1)

add_executable(write_store_fixture EXCLUDE_FROM_ALL fixture/write_fixture.cc)
target_link_libraries(write_store_fixture PRIVATE test_store)
