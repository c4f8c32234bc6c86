"""What the chat style weighs, and why. Nothing here is particular to a language."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    # How surely one message answers another. A marked reply counts 1.
    addressee_turn: float = 0.5  # whoever was spoken to usually speaks back
    next_turn: float = 0.25  # anyone else may well be talking to others
    later_turn: float = 0.5  # the factor for each turn in between
    most_between: int = 2  # after more turns than these, only the addressee counts
    half_life: float = 180  # seconds after which a turn counts half

    # How much a word tells of a subject, beside its rarity.
    burst_prior: float = 0.25  # the share of its uses that come in bursts, until more is known
    burst_doubt: float = 6  # uses that it takes to outweigh that
    burst_power: float = 0.5  # more than this lets a single busy evening decide

    # The turns before the prompt only break ties, so that a change of subject wins.
    earlier_norm: float = 4  # the last weighs as much as one middling word, older ones less
    earlier_share: float = 0.4  # and never more than this share of the prompt
    earlier_ceiling: float = 0.4  # what one of their words can add to a match

    # Which words an answer should have.
    nearness_power: float = 2  # lets the nearest messages outweigh the many loosely similar
    neighbour_share: float = 0.5  # a similar message says less than an answer to it
    prompt_share: float = 1.5  # the prompt's own words, against what the room adds
    own_support: float = 0.8  # discounts a word's best message, so that its quirks fade
    length_damping: float = 12  # keeps very short messages from winning on a single word
    brevity_power: float = 0.4  # a long message shares words with anything
    source_share: float = 0.3  # a similar message as material, against an answer
    source: float = 0.04  # how much a splice gains by taking its words from a close message

    # What a sentence gains or loses, beside its closeness to those words (0 to 1).
    coverage: float = 0.3  # for taking up what the prompt turns on
    echo: float = 0.7  # for the share of its words that stand in the prompt
    free_echo: float = 0.1  # about one word, with which to name the subject
    recap: float = 0.5  # the same, for the two turns before the prompt
    free_recap: float = 0.45  # a conversation does stay on its subject
    asking_back: float = 0.2  # for a question in answer to a question
    opening: float = 0.12  # for beginning as answers to such prompts do
    repetition: float = 0.6  # for the share of its words that it has said already
    short: float = 0.03  # for each word under the next
    fewest_words: int = 8  # shorter splices say little, and are often a whole message
    long: float = 0.01  # for each word over the next
    most_words: int = 16  # longer ones ramble

    # How well it reads.
    fluency: float = 0.09  # for neighbours that often go together
    common_pair: int = 50  # uses, beyond which a pair is no more familiar
    beginning: float = 0.04  # for first words with which people do begin
    ending: float = 0.09  # for last words after which they do stop; a cut-off is the worse fault
    splice: float = 0.02  # for each, since any may change the sense
    open_clause: float = 0.25  # for each splice, the more the further it is from a clause's edge
    comma: float = 0.5  # in words: a clause that ends in one may still wait for the next
    far_side: float = 0.15  # the same for its other edge, which matters much less
    changed_mood: float = 0.7  # as a further risk, for ending a statement as a question
    agreement: float = 0.65  # the factor on that for each further word that both sides share

    # A custom: the same short response to the same call.
    custom_answers: int = 3  # by different people; two may be chance
    custom_lift: float = 6  # times as frequent there as anywhere
    subject_uses: int = 100  # of an added word, from which it may be a subject and not a name
    custom_share: float = 0.04  # of all that answered the call, for all customs together


WEIGHTS = Weights()
