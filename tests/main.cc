// The main function of every GoogleTest program. It differs from the usual one in that neither a
// skipped case nor a filter that matches nothing can be mistaken for a pass.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;  // CTest's SKIP_RETURN_CODE.
  testing::InitGoogleMock(&argc, argv);
  if (RUN_ALL_TESTS() != 0) return EXIT_FAILURE;

  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  if (tests.start_timestamp() != 0 && tests.test_to_run_count() == 0) {
    std::cerr << "No test matches the filter.\n";
    return EXIT_FAILURE;
  }
  return tests.skipped_test_count() > 0 ? kSkipped : EXIT_SUCCESS;
}
