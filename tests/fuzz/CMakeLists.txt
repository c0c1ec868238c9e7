# The libFuzzer programs. This is a project of its own, since it needs clang: scripts/fuzz builds it.
cmake_minimum_required(VERSION 3.25)
project(BlockscopeFuzzers LANGUAGES CXX)

set(root ${PROJECT_SOURCE_DIR}/../..)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
# A build type with no flags of its own, so that assertions stay on.
set(CMAKE_BUILD_TYPE Fuzz)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(BLOCKSCOPE_GUI OFF)
set(BLOCKSCOPE_TESTS OFF)
add_subdirectory(${root} blockscope EXCLUDE_FROM_ALL)

foreach(name Ptx Trace Scenario Lesson Protocol)
    string(TOLOWER ${name} target)
    add_executable(fuzz-${target} fuzzer_main.cpp feed_${target}.cpp)
    target_compile_definitions(fuzz-${target} PRIVATE BLOCKSCOPE_FEED=feed${name})
    target_link_libraries(fuzz-${target} PRIVATE blockscope_gpu)
endforeach()

# Only what reads a lesson, and not the whole window.
find_package(Qt6 REQUIRED COMPONENTS Concurrent Widgets)
set(lesson_sources lesson/lesson.cpp lesson/lesson_file.cpp run/kernel_files.cpp)
list(TRANSFORM lesson_sources PREPEND ${root}/app/session/)
target_sources(fuzz-lesson PRIVATE ${lesson_sources} ${root}/widgets/model/arrangement.cpp)
target_link_libraries(fuzz-lesson PRIVATE Qt6::Concurrent Qt6::Widgets)
set_target_properties(fuzz-lesson PROPERTIES AUTOMOC ON UNITY_BUILD ON)
