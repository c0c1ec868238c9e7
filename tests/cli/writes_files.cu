// It races, so that `check` makes all ten runs. It adds a line to "log", and runs its first argument as a shell
// command. It does nothing if "done" exists and it has no second argument.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
__global__ void k(int* p) { *p = threadIdx.x; }
int main(int argc, char** argv) {
    if (argc == 2 && std::filesystem::exists("done")) return 0;
    int* p;
    cudaMalloc(&p, 4);
    k<<<1, 2>>>(p);
    std::ofstream("log", std::ios::app) << "ran\n";
    fclose(fopen("done", "w"));
    return system(argv[1]) != 0;
}
