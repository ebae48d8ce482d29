# Who is alive and who leads.
find_package(OpenSSL REQUIRED)
find_library(ZOOKEEPER_LIBRARY zookeeper_mt REQUIRED)
add_library(cellfs_zookeeper registry.cc session.cc)
target_compile_definitions(cellfs_zookeeper PRIVATE THREADED)
target_link_libraries(cellfs_zookeeper PUBLIC cellfs_net PRIVATE ${ZOOKEEPER_LIBRARY} OpenSSL::Crypto)
