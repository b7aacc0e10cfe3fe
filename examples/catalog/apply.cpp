// Applies an operation to the numbers from 1 to 1000. Catalogs on the command
// line extend it, with no rebuild.
//
//   ./apply sum
//   ./apply norm ./libextension.so
#include <het/catalog.hpp>

#include <cstdio>
#include <numeric>

int main(int argc, char **argv) try {
  if (argc < 2) {
    std::fputs("usage: apply OPERATION [CATALOG...]\n", stderr);
    return 1;
  }
  for (int i = 2; i < argc; ++i)
    het::catalog::load(argv[i]);

  het::device dev;
  het::span<float> x(dev.alloc<float>(1000), 1000);
  std::iota(x.begin(), x.end(), 1);
  std::printf("%.1f\n",
              het::catalog::call<double>(argv[1], dev, het::sorted(x)));
  std::puts(het::catalog::explain(argv[1], dev, het::sorted(x)).c_str());
} catch (const het::error &e) {
  std::fprintf(stderr, "apply: %s\n", e.what());
  return 1;
}
