"""The parts that a phrase can play, as bits, and the lists of a cue file that give them."""

# What a cue says. Looking forward and looking back, one phrase may say different things.
NEGATES, DOUBTS, RELATIVE, NEGATES_BACK, DOUBTS_BACK, RELATIVE_BACK = (1 << n for n in range(6))
# How far it reaches, where that is not its clause: over commas too, or only its neighbour.
OVER_LISTS, NEIGHBOUR_ONLY = 1 << 6, 1 << 7
FAMILY_HEADING, PATIENT = 1 << 8, 1 << 9
# How a sentence is built. The manual has a line on each.
STOP, ASIDE, COMMA, JOIN, LIST_END, FILLER, PLAIN = (1 << n for n in range(10, 17))
# A phrase that denies only its own last words, as "sin cambios" does.
NEGATES_WITHIN = 1 << 26
SENTENCE_END, COLON, OPENING, CLOSING = (1 << n for n in range(17, 21))
# These come from the text itself. LINE_END is a break that is not a wrap.
NUMBER, MARK, LINE_END, BLANK_LINE, NOTE_END = (1 << n for n in range(21, 26))

FORWARD, BACKWARD = NEGATES | DOUBTS, NEGATES_BACK | DOUBTS_BACK
ENDING = SENTENCE_END | LINE_END

SECTIONS = {
    "negated.before": NEGATES,
    "negated.before_list": NEGATES | OVER_LISTS,
    "negated.just_before": NEGATES | NEIGHBOUR_ONLY,
    "negated.within": NEGATES_WITHIN | PLAIN,
    "negated.after": NEGATES_BACK,
    "negated.just_after": NEGATES_BACK | NEIGHBOUR_ONLY,
    "uncertain.before": DOUBTS,
    "uncertain.before_list": DOUBTS | OVER_LISTS,
    "uncertain.just_before": DOUBTS | NEIGHBOUR_ONLY,
    "uncertain.after": DOUBTS_BACK,
    "uncertain.just_after": DOUBTS_BACK | NEIGHBOUR_ONLY,
    "family.before": RELATIVE,
    "family.after": RELATIVE_BACK,
    "family.headings": RELATIVE | FAMILY_HEADING,
    "family.ends": PATIENT,
    "grammar.not_cues": PLAIN,
    "grammar.stops": STOP,
    "grammar.asides": ASIDE,
    "grammar.commas": COMMA,
    "grammar.joins": JOIN,
    "grammar.list_ends": LIST_END | FILLER,
    "grammar.fillers": FILLER,
}
