file(GLOB store_test_sources CONFIGURE_DEPENDS *.cc)
cellfs_add_test(store_tests ${store_test_sources})
target_link_libraries(store_tests PRIVATE cellfs_engine)
target_compile_definitions(store_tests PRIVATE CELLFS_STORE_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
# The time goes into the engine, and these files take far longer to optimise than to run.
target_compile_options(store_tests PRIVATE -O1)
