# The daemon of tests/e2e/test_slow_store.py.
add_executable(stalling_mount stalling_mount.cc)
target_link_libraries(stalling_mount PRIVATE cellfs_fuse cellfs_engine)

# The daemon of tests/e2e/test_shared_store.py.
add_executable(twin_mounts twin_mounts.cc)
target_link_libraries(twin_mounts PRIVATE cellfs_fuse cellfs_engine)
