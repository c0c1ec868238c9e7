// All-pairs gravity with float4 bodies, tiled through dynamic shared memory.
#include <math.h>
#include <stdio.h>

#define BODIES 96
#define BLOCK 32
#define SOFTENING 0.25f

inline __host__ __device__ float3 operator*(float3 v, float s) { return make_float3(v.x * s, v.y * s, v.z * s); }
inline __host__ __device__ void operator+=(float3 &a, float3 b) { a.x += b.x; a.y += b.y; a.z += b.z; }

__device__ float3 pull(float4 me, float4 other)
{
	float3 r = {other.x - me.x, other.y - me.y, other.z - me.z};
	float inv = rsqrtf(r.x * r.x + r.y * r.y + r.z * r.z + SOFTENING);
	return r * (other.w * inv * inv * inv);
}

__global__ void step(const float4 *__restrict__ oldPos, float4 *__restrict__ newPos, float3 *vel, float dt)
{
	extern __shared__ float4 cache[];
	int id = blockIdx.x * blockDim.x + threadIdx.x;
	float4 me = oldPos[id];
	float3 acc = {0, 0, 0};
	for (int tile = 0; tile < gridDim.x; ++tile) {
		cache[threadIdx.x] = oldPos[tile * blockDim.x + threadIdx.x];
		__syncthreads();
#pragma unroll 8
		for (int j = 0; j < blockDim.x; ++j)
			acc += pull(me, cache[j]);
		__syncthreads();
	}
	vel[id] += acc * dt;
	newPos[id] = make_float4(me.x + vel[id].x * dt, me.y + vel[id].y * dt, me.z + vel[id].z * dt, me.w);
}

int main(void)
{
	static float4 pos[BODIES];
	for (int i = 0; i < BODIES; ++i)
		pos[i] = make_float4(i % 4 - 1.5f, i / 4 % 4 - 1.5f, i / 16 - 2.5f, 1 + i % 3);

	float4 *dPos[2];
	float3 *dVel;
	cudaMalloc(&dPos[0], sizeof pos);
	cudaMalloc(&dPos[1], sizeof pos);
	cudaMalloc(&dVel, BODIES * sizeof(float3));
	cudaMemset(dVel, 0, BODIES * sizeof(float3));
	cudaMemcpy(dPos[0], pos, sizeof pos, cudaMemcpyHostToDevice);
	for (int s = 0; s < 2; ++s)
		step<<<BODIES / BLOCK, BLOCK, BLOCK * sizeof(float4)>>>(dPos[s], dPos[1 - s], dVel, 0.05f);
	cudaMemcpy(pos, dPos[0], sizeof pos, cudaMemcpyDeviceToHost);

	for (int i = 0; i < BODIES; i += 19)
		printf("body %2d at %6.2f %6.2f %6.2f\n", i, pos[i].x, pos[i].y, pos[i].z);
	printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
