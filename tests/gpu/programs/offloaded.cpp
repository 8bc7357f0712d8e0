// Ten OpenACC loops on the GPU.

#include <vector>

int main() {
  constexpr int kCount = 1 << 20;
  std::vector<float> values(kCount);
  float* x = values.data();
#pragma acc data copy(x[0 : kCount])
  for (int step = 0; step < 10; ++step) {
#pragma acc parallel loop
    for (int at = 0; at < kCount; ++at) x[at] += 1;
  }
  return x[0] == 10 ? 0 : 1;
}
