option(CELLFS_FUZZ "Build the fuzzer, which needs clang and the flags that tests/fuzz/run.sh sets" OFF)
if(CELLFS_FUZZ)
  add_executable(cellfs_fuzz main.cc cluster_targets.cc store_targets.cc text_targets.cc ../hbase/fuzz_targets.cc
                 typed_targets.cc ../store/simulated_disk.cc ../store/test_store.cc ../../cli/mount_options.cc
                 ../../cli/name_command.cc)
  target_link_libraries(cellfs_fuzz PRIVATE cellfs_cluster cellfs_engine cellfs_hbase cellfs_tree)
  target_compile_definitions(cellfs_fuzz PRIVATE CELLFS_FIXTURE="${PROJECT_SOURCE_DIR}/tests/store/fixture-v1")
  target_link_options(cellfs_fuzz PRIVATE -fsanitize=fuzzer)
endif()
