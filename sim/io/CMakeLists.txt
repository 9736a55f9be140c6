find_path(KINEGRAPH_BOOST boost/spirit/home/x3.hpp REQUIRED)
set(Iconv_IS_BUILT_IN OFF)  # the C library's needs modules that not every system has
find_package(Iconv REQUIRED)
find_package(libzip REQUIRED)

kinegraph_host_code(kinegraph_files model_files.cpp npz.cpp text_file.cpp write_file.cpp)
target_link_libraries(kinegraph_files PRIVATE Iconv::Iconv libzip::zip)
target_link_libraries(kinegraph_sim PRIVATE Iconv::Iconv libzip::zip)

kinegraph_host_code(kinegraph_tables csv.cpp heading.cpp table.cpp table_cell.cpp table_layout.cpp)
target_include_directories(kinegraph_tables SYSTEM PRIVATE ${KINEGRAPH_BOOST})
