// week 1: hello from the gpu. threads take turns so the order is always the same
#include <assert.h>
#include <stdio.h>

__device__ const char *names[] = {"zero", "one", "two", "three"};

__global__ void hello(int round){
  for(int turn=0;turn<blockDim.x;turn++){
    if(threadIdx.x==turn) printf("round %d: hello from thread %s of %u\n",round,names[turn],blockDim.x);
    __syncthreads();
  }
}

__global__ void formats(float f,double d,long long big,char c){
  assert(blockDim.x==1 && "one thread is enough");
  printf("[%5d] [%-5d] [%05d] [%+d] [%x] [%#o]\n",42,42,-42,42,48879,8);
  printf("[%.2f] [%8.3f] [%e] [%g]\n",f,d,d,1e-5);
  printf("[%lld] [%llu] [%c] [%8s] [100%%]\n",big,(unsigned long long)-big,c,"right");
  printf("no newline, ");
  printf("then one\n");
}

int main(){
  printf("before\n");
  hello<<<1,4>>>(1);
  printf("launched, but the kernel's lines only come with the synchronize\n");
  cudaDeviceSynchronize();
  printf("between\n");
  hello<<<1,2>>>(2);
  formats<<<1,1>>>(2.5f,-1234.56789,-5000000000LL,'x');
  cudaDeviceSynchronize();
  printf("after\n");
}
