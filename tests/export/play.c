// Plays a match with a module that wasm2c has turned into C, and prints its moves and its winner.
#include <stdio.h>

#include "bot.h"

enum { EXPORTED = 0, MASTER = 9 };

int main(void) {
  Z_bot_instance_t game;
  wasm_rt_init();
  Z_bot_init_module();
  Z_bot_instantiate(&game);
  Z_botZ_new_game(&game, 5);
  do {
    for (int seat; (seat = Z_botZ_turn(&game)) >= 0;) {
      printf("%d ", Z_botZ_play(&game, Z_botZ_choose(&game, seat ? MASTER : EXPORTED, 1)));
    }
  } while ((int)Z_botZ_next_round(&game) >= 0);
  printf("%d\n", Z_botZ_winner(&game));
  Z_bot_free(&game);
}
