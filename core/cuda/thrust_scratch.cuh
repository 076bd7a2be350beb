/* Lends Thrust the workspace's memory, which it would otherwise allocate and free in each call. */
#ifndef SPARSEHIST_CUDA_THRUST_SCRATCH_CUH
#define SPARSEHIST_CUDA_THRUST_SCRATCH_CUH

#include "cuda/workspace.h"

class ThrustScratch
{
  public:
    using value_type = char;

    explicit ThrustScratch(Workspace &lender) : work(lender)
    {
    }

    char *allocate(std::ptrdiff_t bytes)
    {
        if (is_lent)
            throw std::logic_error("Thrust asked for two scratch buffers at once");
        char *scratch = work.reserve<char>(Buffer::SCRATCH, static_cast<size_t>(bytes));
        is_lent = true;
        return scratch;
    }

    void deallocate(char *, size_t) noexcept
    {
        is_lent = false;
    }

  private:
    Workspace &work;
    bool is_lent = false;
};

#endif
