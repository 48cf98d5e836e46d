// A block game for two that keeps its own tiles, and asks the module only for moves. It has a house
// rule that the module lacks: a seat that can play a double must. It prints its deal and its moves.
#include <stdio.h>
#include <stdlib.h>

#include "bot.h"

static Z_bot_instance_t instance;
#define DOMINO_EXPORT(name) Z_botZ_##name
#define DOMINO_INSTANCE (&instance)
#include "bot_calls.h"

enum { TILES = 28 };
static int deal[TILES], is_laid[TILES], laid[TILES], laid_count, ends[2];

static int fits(int number) { return !laid_count || number == ends[0] || number == ends[1]; }

// Describe the table to the module, and return how many tiles the seat could play.
static int describe(int seat) {
  int sizes[DOMINO_PLAYERS] = {0}, playable = 0;
  domino_snapshot_begin(seat, 0);
  for (int at = 0; at < laid_count; at++) domino_position_move(laid[at]);
  for (int at = 0; at < DOMINO_PLAYERS * DOMINO_HAND_SIZE; at++) {
    int owner = at / DOMINO_HAND_SIZE, high = deal[at] / 16, low = deal[at] % 16;
    sizes[owner] += !is_laid[at];
    if (is_laid[at] || owner != seat) continue;
    domino_position_tile(deal[at]);
    playable += fits(high) || fits(low);
    if (high == low && fits(high)) domino_position_allow(deal[at]);
  }
  for (int each = 0; each < DOMINO_PLAYERS; each++) domino_snapshot_hand_size(each, sizes[each]);
  if (domino_position_end()) exit(1);
  return playable;
}

static void lay(int move) {
  int matched = DOMINO_MATCHED(move), left_open = DOMINO_LEFT_OPEN(move);
  for (int at = 0; at < TILES; at++) {
    is_laid[at] |= deal[at] == DOMINO_TILE(matched, left_open);
    is_laid[at] |= deal[at] == DOMINO_TILE(left_open, matched);
  }
  if (!laid_count) ends[0] = ends[1] = matched;
  ends[ends[0] != matched] = left_open;
  laid[laid_count++] = move;
}

int main(void) {
  wasm_rt_init();
  Z_bot_init_module();
  Z_bot_instantiate(&instance);
  for (int high = 0, count = 0; high <= DOMINO_MAX_PIP; high++) {
    for (int low = 0; low <= high; low++) deal[count++ * 11 % TILES] = DOMINO_TILE(high, low);
  }
  for (int at = 0; at < TILES; at++) printf("%d ", deal[at]);
  for (int seat = 0, passes = 0; passes < DOMINO_PLAYERS; seat = 1 - seat) {
    int playable = describe(seat);
    if (domino_turn() == DOMINO_NONE) break;  // somebody is out
    int move = playable ? domino_choose(DOMINO_BOT_EXPORTED, 1) : DOMINO_PASS;
    passes = playable ? 0 : passes + 1;
    if (playable) lay(move);
    printf("%d ", move);
  }
  Z_bot_free(&instance);
}
