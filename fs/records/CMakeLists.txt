# Tables as CSV, TSV and JSON, in and out.
find_package(simdjson REQUIRED)
find_library(csv_library csv REQUIRED)

file(GLOB records_sources CONFIGURE_DEPENDS *.cc)
add_library(cellfs_records ${records_sources})
target_link_libraries(cellfs_records PUBLIC cellfs_text PRIVATE simdjson::simdjson ${csv_library})
