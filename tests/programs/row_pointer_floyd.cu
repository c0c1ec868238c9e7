// Assignment 2 -- Floyd-Warshall on an int** matrix, one cudaMalloc for each row
#include <stdio.h>
#include <stdlib.h>

#define INF 9999

__global__ void Relax(int** Dist, int K, int Size)
{
	int Col = threadIdx.x;
	int Row = blockIdx.x;
	// row K and column K never improve in round K, so nobody writes what others read
	if(Col < Size && Dist[Row][K] + Dist[K][Col] < Dist[Row][Col])
	{
		Dist[Row][Col] = Dist[Row][K] + Dist[K][Col];
	}
}

int main()
{
	int Size = 9;
	int** Matrix = new int*[Size];
	int** RowsOnDevice = new int*[Size];
	for(int i = 0; i < Size; i++)
	{
		Matrix[i] = new int[Size];
		for(int j = 0; j < Size; j++)
		{
			Matrix[i][j] = (i == j) ? 0 : ((i * 5 + j * 3) % 4 == 0 || j == i + 1) ? 1 + (i * j) % 7 : INF;
		}
		cudaMalloc((void**)&RowsOnDevice[i], Size * sizeof(int));
		cudaMemcpy(RowsOnDevice[i], Matrix[i], Size * sizeof(int), cudaMemcpyHostToDevice);
	}
	int** DeviceMatrix;
	cudaMalloc((void***)&DeviceMatrix, Size * sizeof(int*));
	cudaMemcpy(DeviceMatrix, RowsOnDevice, Size * sizeof(int*), cudaMemcpyHostToDevice);

	for(int K = 0; K < Size; K++)
	{
		Relax<<<Size, 32>>>(DeviceMatrix, K, Size);
		cudaDeviceSynchronize();
	}

	for(int i = 0; i < Size; i++)
	{
		cudaMemcpy(Matrix[i], RowsOnDevice[i], Size * sizeof(int), cudaMemcpyDeviceToHost);
		for(int j = 0; j < Size; j++)
		{
			printf("%5d", Matrix[i][j]);
		}
		printf("\n");
		cudaFree(RowsOnDevice[i]);
	}
	cudaFree(DeviceMatrix);
	return 0;
}
