/* Finding the cards, and working on one without disturbing the rest of the process. */
#ifndef SPARSEHIST_CUDA_CARD_H
#define SPARSEHIST_CUDA_CARD_H

#include <cuda.h>
#include <sparsehist.h>

/* At least 1. Starts the driver, or throws the reason that it cannot. */
uint32_t count_cards();

void describe_card(uint32_t index, sparsehist_cuda_info &info);

/* Throws unless there is such a card. */
void require_card(uint32_t index);

/* Throws unless the module holds code for the card, which must be current. */
void require_kernels(uint32_t index);

/* Throws unless the address is in memory that kernels on that card can use. */
void require_memory_on_card(const void *address, uint32_t index);

/* Whether this process inherited a started driver, on which it must make no call. */
bool is_forked();

/* Makes a card current on this thread, and at the end of the scope whatever was current before. */
class CurrentCard
{
  public:
    explicit CurrentCard(uint32_t index);
    ~CurrentCard();
    CurrentCard(const CurrentCard &) = delete;
    CurrentCard &operator=(const CurrentCard &) = delete;

  private:
    decltype(&cuCtxSetCurrent) set_context = nullptr;
    CUcontext previous = nullptr;
};

#endif
