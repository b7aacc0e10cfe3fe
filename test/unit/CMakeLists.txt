find_package(GTest REQUIRED)

add_executable(unit_tests AbiTest.cpp FootprintTest.cpp PoolDeviceTest.cpp
  TransferTest.cpp)
set_target_properties(unit_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(unit_tests PRIVATE het_asan GTest::gtest_main)
target_precompile_headers(unit_tests PRIVATE <gtest/gtest.h> <random> <thread>)
