# Keys as names, and numbers and times as people write them.
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(simdjson REQUIRED)

file(GLOB text_sources CONFIGURE_DEPENDS *.cc)
add_library(cellfs_text ${text_sources})
target_link_libraries(cellfs_text PUBLIC cellfs_model PRIVATE OpenSSL::Crypto simdjson::simdjson)
