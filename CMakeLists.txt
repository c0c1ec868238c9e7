cmake_minimum_required(VERSION 3.25)
project(Blockscope VERSION 0.1.0 LANGUAGES CXX)

option(BLOCKSCOPE_GUI "Build the window (needs Qt 6 and QCustomPlot)" ON)
option(BLOCKSCOPE_TESTS "Build the tests (needs GoogleTest)" ON)
option(BLOCKSCOPE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/toolchain.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(LibDw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(LibZip REQUIRED IMPORTED_TARGET libzip)
# Optional, and never linked: it only says where to look first for NVRTC, its headers and ptxas.
find_package(CUDAToolkit QUIET)

add_subdirectory(gpu)
add_subdirectory(app/options)
add_subdirectory(app/cli)
add_subdirectory(app/generate_ptx)
add_subdirectory(app/pack_recording)

if(BLOCKSCOPE_GUI)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Concurrent PrintSupport Widgets)
    pkg_check_modules(FigureFormats REQUIRED IMPORTED_TARGET cgif harfbuzz-subset)
    find_package(QCustomPlotQt6 REQUIRED)
    find_path(DTL_INCLUDE_DIR dtl/dtl.hpp REQUIRED)
    include(cmake/window_layer.cmake)
    add_subdirectory(widgets)
    add_subdirectory(app/session)
    add_subdirectory(app/export)
    add_subdirectory(app/gui)
endif()

include(cmake/install.cmake)
include(cmake/packages.cmake)

if(BLOCKSCOPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
