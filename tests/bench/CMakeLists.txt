option(CELLFS_BENCHMARKS "Build the benchmarks" OFF)
if(CELLFS_BENCHMARKS)
  add_executable(mount_bench mount_bench.cc)
  target_link_libraries(mount_bench PRIVATE cellfs_records)

  add_library(engine_workloads OBJECT engine_workloads.cc)
  add_executable(engine_cellfs engine_cellfs.cc)
  target_link_libraries(engine_cellfs PRIVATE engine_workloads cellfs_engine)

  # A program of its own, so that a newer RocksDB's libraries never stand in for those that cellfs uses.
  set(CELLFS_ROCKSDB_PREFIX /usr CACHE PATH "Where the RocksDB to compare with is installed")
  add_executable(engine_rocksdb engine_rocksdb.cc)
  target_include_directories(engine_rocksdb SYSTEM PRIVATE ${CELLFS_ROCKSDB_PREFIX}/include)
  target_link_directories(engine_rocksdb PRIVATE ${CELLFS_ROCKSDB_PREFIX}/lib)
  target_link_libraries(engine_rocksdb PRIVATE engine_workloads rocksdb)
endif()
