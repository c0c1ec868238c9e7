// Turns a .bstrace file into a recording that can be built into the program.
#include "gpu/platform/whole_file.h"
#include "gpu/run/recordings.h"
#include "gpu/trace/trace_file.h"

#include <iostream>

int main(int argc, char** argv) {
    using namespace blockscope;
    if (argc != 3) {
        std::cerr << "Usage: blockscope-pack-recording FILE.bstrace FILE.recording\n";
        return 2;
    }
    try {
        const Bytes packed = packRecording(loadTrace(argv[1]));
        writeWholeFile(argv[2], {reinterpret_cast<const char*>(packed.data()), packed.size()});
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
