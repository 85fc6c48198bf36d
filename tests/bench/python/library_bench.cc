// The baseline of python_bench.py: checks each line of standard input with the C++ library, and
// prints the CPU seconds that the checks took and how many passed.
#include <memreuse/memreuse.h>

#include <ctime>
#include <iostream>
#include <string>
#include <vector>

int main() {
  std::vector<std::string> documents;
  for (std::string line; std::getline(std::cin, line);) documents.push_back(line);
  int passed = 0;
  const std::clock_t start = std::clock();
  for (const std::string& document : documents) {
    if (memreuse::CheckBytes(document).passed()) ++passed;
  }
  std::cout << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC << ' ' << passed << '\n';
}
