// A kernel that synchronizes its grid is launched with <<< >>>.
#include <cooperative_groups.h>

__global__ void meet() {
    cooperative_groups::this_grid().sync();
}

int main() {
    meet<<<2, 32>>>();
    cudaDeviceSynchronize();
}
