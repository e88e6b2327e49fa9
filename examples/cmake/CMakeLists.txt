# cmake -B build && cmake --build build && build/distances
cmake_minimum_required(VERSION 3.20)
project(distances CXX)

find_program(ESTRIN estrin REQUIRED)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(ESTRIN_FLAGS --cpu dispatch)
endif()

set(source ${CMAKE_CURRENT_SOURCE_DIR}/geo.formula)
add_custom_command(
  OUTPUT geo.o geo.h
  COMMAND ${ESTRIN} compile ${source} ${ESTRIN_FLAGS} -o geo.o
  COMMAND ${ESTRIN} compile ${source} -o geo.h
  DEPENDS ${source})

add_executable(distances main.cpp geo.o geo.h)
target_include_directories(distances PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_features(distances PRIVATE cxx_std_11)
