cmake_minimum_required(VERSION 3.10)
project(exported C)

find_package(OpenCL REQUIRED)

add_executable(main main.c)
set_target_properties(main PROPERTIES C_STANDARD 99)
target_link_libraries(main PRIVATE OpenCL::OpenCL)
if(NOT MSVC)
    target_compile_options(main PRIVATE -Wall -Wextra)
    target_link_libraries(main PRIVATE m)
endif()
