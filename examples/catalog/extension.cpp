// A library that adds an operation to a program's catalog, and improves on a
// standard one.
//
//   het++ -O2 -shared -fPIC extension.cpp -o libextension.so
#include <het/catalog.hpp>

#include <cmath>

static double norm(het::device &dev, het::span<const double> x) {
  return std::sqrt(het::standard::dot<double>::launch(dev, x, x));
}
HET_CATALOG("norm", norm);

static double last(het::sorted<double> x) {
  return x.size() ? x[x.size() - 1] : -INFINITY;
}
HET_CATALOG("max", last, .cost(1, 0));
