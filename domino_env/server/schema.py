"""What the server takes and gives: the JSON Schema of a position, and the OpenAPI description."""

from typing import Any

from domino_env._engine.positions import MAX_ROUND, MAX_SCORE
from domino_env._engine.state import MAX_ACTIONS, MAX_MOVES, MAX_TILES
from domino_env._util.version import __version__
from domino_env.game.positions import FORMAT, SNAPSHOT, WITH_MOVES
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS, OPTIONS, Option
from domino_env.rules.rules import Rules

Json = dict[str, Any]

# The status of each refusal, by its code. Any other code is a position's fault, and a 400.
STATUSES = {
    "forbidden": 403,
    "no_such_bot": 404,
    "no_such_route": 404,
    "wrong_method": 405,
    "timeout": 408,
    "too_large": 413,
    "bot_failed": 500,
    "server_failed": 500,
    "busy": 503,
    "shutting_down": 503,
}

_TILE = "(1[0-2]|[0-9])-(1[0-2]|[0-9])"
_MOVE = rf"^(draw|pass|{_TILE}(\*?!?|@[0-7m]))$"
_TEXT, _FLAG, _NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "number"}
_EXAMPLE = {
    "rules": {"preset": "draw", "players": 2},
    "seat": 1,
    "scores": [12, 0],
    "hand": ["6-4", "6-3", "6-1", "5-1", "3-3", "3-0", "2-1"],
    "leader": 0,
    "lead": "highest",
    "moves": ["6-6"],
}


def position_schema() -> Json:
    """The JSON Schema of a position. Its rules come from the table of options."""
    seat, count = _whole(0, MAX_PLAYERS - 1), _whole(0, MAX_TILES)
    move, tile = _TEXT | {"pattern": _MOVE}, _TEXT | {"pattern": f"^{_TILE}$"}
    version = ({"type": "integer", "const": FORMAT}, "The version of this format.")
    presets = _one_of(*Rules.presets())
    # Written in place, since a reference would break where OpenAPI embeds the schema.
    rules = _object(
        format=version,
        preset=(presets, "A named game. The other fields override it."),
        description=(_TEXT, "Any note. It is not read."),
        **{name: (_values_of(option), option.summary) for name, option in OPTIONS.items()},
    ) | {"title": "Rules", "additionalProperties": False}
    position = _object(
        format=version,
        rules=(
            {"oneOf": [rules, presets]},
            "Fields, optionally over a preset, or a preset's name.",
        ),
        seat=(seat, "Whose position this is. Play goes to the next higher seat."),
        scores=(
            _by_seat(_whole(0, MAX_SCORE)),
            "The scores now, one for each side. Zeros if left out.",
        ),
        round=(_whole(0, MAX_ROUND), "Rounds already finished, with an engine or finish = rounds."),
        hand=(_list(tile, MAX_TILES) | {"uniqueItems": True}, "The seat's tiles now."),
        leader=(seat, "The seat that opens this round."),
        lead=(_one_of("highest", "free"), "highest if that rule chose the leader."),
        due=(seat, "The seat first due to lead a cross round, if it held no double."),
        searched=(count, "How many tiles were drawn to find the engine, itself included."),
        moves=(
            _list(move, MAX_MOVES),
            "This round's moves from the leader on, with each draw and pass. a-b puts a against "
            "an open a. * aims it at a double in a spinner game, @ at a train, and ! marks a "
            "misplay.",
        ),
        table=(
            _list(move, MAX_TILES),
            "In a snapshot, the tiles laid, written as moves: each after the tile that it touches.",
        ),
        hand_sizes=(_by_seat(count), "In a snapshot, how many tiles each seat holds."),
        lacks=(
            _by_seat(_list(_whole(0, MAX_PIP), MAX_PIP + 1)),
            "In a snapshot, the numbers that each seat is known not to hold.",
        ),
        laid_by=(_list(seat, MAX_TILES), "In a snapshot, the seat that laid each tile of table."),
        drawn=(count, "In a snapshot, how many tiles have been drawn in this turn."),
        marked=(_list(seat, MAX_PLAYERS), "In a snapshot, the seats whose trains are marked."),
        duty=(
            {"anyOf": [_whole(0, MAX_PIP), _TEXT | {"const": "m"}, {"type": "null"}]},
            "In a snapshot, the double that must be covered: in trains its train, and in a cross "
            "game its number, or null for none.",
        ),
        first_turn=(_FLAG, "In a snapshot of trains, whether this is a first turn."),
        turn=(seat, "In a snapshot, the seat to move, if that is not seat."),
        allowed=(_list(move, MAX_ACTIONS), "The legal moves that a bot may choose among."),
        over=(_FLAG, "Whether the match has ended."),
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Position",
        "description": "All that one seat knows in a game of dominoes. A position that has this "
        "form may still be impossible, and is then refused with the cause.",
        **position,
        "additionalProperties": False,
        "required": ["rules", "seat", "hand"],
        "oneOf": [
            {"title": title, "required": list(needed), "propertyNames": {"enum": list(known)}}
            for title, (known, needed) in (("With moves", WITH_MOVES), ("Snapshot", SNAPSHOT))
        ],
        "examples": [_EXAMPLE],
    }


def openapi() -> Json:
    """The description of the API. Generated clients name their calls by its `operationId`s."""
    content = {"application/json": {"schema": position_schema(), "example": _EXAMPLE}}
    refusals = {
        "400": "The position is unreadable, impossible, off turn or not one that the bot plays.",
        "404": "No such bot was named at start-up.",
        "408": "The body did not arrive in time.",
        "413": "The body is too large.",
        "500": "The bot raised an error, or chose an illegal move.",
        "503": "Too many requests are waiting, or the server is shutting down.",
        "4XX": "Any other mistake in the request.",
    }

    def get(name: str, does: str, reply: Json) -> Json:
        return {"operationId": name, "description": does, "responses": {"200": reply}}

    def post(name: str, does: str, reply: Json, *unused: str) -> Json:
        replies = {"200": reply} | {
            status: _reply(_named("Problem"), cause)
            for status, cause in refusals.items()
            if status not in unused
        }
        body = {"required": True, "content": content}
        return get(name, does, reply) | {"requestBody": body, "responses": replies}

    move = post(
        "move_api_move_post",
        "Choose a move for the seat of a position.",
        _reply(_named("Answer"), "The move, and the probability of each legal move."),
    )
    bot = {"name": "bot", "in": "query", "description": "A bot's name. Default: the first."}
    analyse = post(
        "analyse_api_analyse_post",
        "Judge each legal move of a position, by what its seat could know.",
        _reply(_named("Analysis"), "The value and the cost of each legal move."),
        "404",
        "500",
    )
    health = get(
        "health_api_health_get",
        "Say whether the server is ready.",
        _reply(_named("Health"), "The server's state."),
    )
    bots = get(
        "bots_api_bots_get",
        "List the bots that were named at start-up.",
        _reply({"type": "array", "items": _TEXT}, "Their names, the default one first."),
    )
    schema = get(
        "position_api_position_schema_json_get",
        "Get the JSON Schema of a position.",
        _reply({"type": "object"}, "The schema."),
    )
    summary = "Send a position, and get a bot's move."
    return {
        "openapi": "3.1.0",
        "info": {"title": "domino-env", "summary": summary, "version": __version__},
        "paths": {
            "/api/move": {"post": move | {"parameters": [bot | {"schema": _TEXT}]}},
            "/api/analyse": {"post": analyse},
            "/api/health": {"get": health},
            "/api/bots": {"get": bots},
            "/api/position.schema.json": {"get": schema},
        },
        "components": {"schemas": _replies()},
    }


def _replies() -> Json:
    replies = {
        "Answer": _object(
            move=(_TEXT, "The move to make, such as 6-4, draw or pass."),
            probabilities=(_by_move(_NUMBER), "Each legal move, the likeliest first."),
        ),
        "Analysis": _object(
            unit=(_one_of("points", "win_chance"), "points if the target is 0."),
            best=(_TEXT, "The move with the highest value."),
            moves=(_by_move(_named("Verdict")), "Each legal move, the best first."),
        ),
        "Verdict": _object(
            value=(_NUMBER, "Net points to come, or the chance of winning the match."),
            cost=(_NUMBER, "How far that is behind the best move's."),
            cost_ci=(
                _list(_NUMBER, 2) | {"minItems": 2},
                "A 95% interval. From 0: too close to call.",
            ),
        ),
        "Health": _object(
            ready=(_FLAG, "Always true: it answers only once its bots are loaded."),
            version=(_TEXT, "The version of domino-env."),
        ),
        "Problem": _object(
            error=(_TEXT, "The cause, in plain words."),
            code=(_TEXT, "A word for the cause, which never changes."),
        ),
    }
    return {name: each | {"required": list(each["properties"])} for name, each in replies.items()}


def _object(**fields: tuple[Json, str]) -> Json:
    """Each field has a schema and a description."""
    described = {name: schema | {"description": text} for name, (schema, text) in fields.items()}
    return {"type": "object", "properties": described}


def _values_of(option: Option) -> Json:
    if option.limits:
        return _whole(*option.limits)
    return _one_of(*option.choices) if option.choices else _FLAG


def _whole(least: int, most: int | None) -> Json:
    return {"type": "integer", "minimum": least} | ({} if most is None else {"maximum": most})


def _one_of(*words: str) -> Json:
    return {"type": "string", "enum": list(words)}


def _list(item: Json, most: int) -> Json:
    return {"type": "array", "items": item, "maxItems": most}


def _by_seat(item: Json) -> Json:
    return _list(item, MAX_PLAYERS) | {"minItems": 2}


def _by_move(item: Json) -> Json:
    return {"type": "object", "additionalProperties": item}


def _named(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _reply(schema: Json, description: str) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
