# Language level, warnings, output folders and the compiler cache, for every target.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Sources are compiled in batches: even with a precompiled header, templates cost each file far more than its
# own code does. Names in anonymous namespaces must therefore be unique within a target.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
endif()

# With no build type: optimized, with assertions on.
if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O2)
endif()

# scripts/sanitize sets this. Optimizing instrumented code takes long, and only the engine's loops repay it.
if(BLOCKSCOPE_SANITIZE)
    add_compile_options(-fsanitize=${BLOCKSCOPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1
                        -D_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=${BLOCKSCOPE_SANITIZE})
endif()

# Designated initializers leave the other members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
# The simulator must round a*b+c twice where the PTX does.
add_compile_options(-ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # g++ 12 reports an overlap inside std::string's own operator+ (GCC bug 105329).
    add_compile_options(-Wno-restrict)
endif()
if(BLOCKSCOPE_WERROR)
    add_compile_options(-Werror)
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER
        ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE_PROGRAM})
endif()
