"""What each exported column means. NAME stands for a metric's or a question's name."""

_WHO = {
    "study": "The study's name.",
    "materials": "The hash of the materials.json that was shown: the study's version.",
    "test": "forward, counterfactual or preference.",
    "arm": "The explanation method; control shows none, and 'all' is the preference test's.",
    "participant": "A random id, which is not the recruiter's.",
    "status": "started, finished, abandoned, screened_out, or excluded by an admin.",
    "simulated": "TRUE for a rehearsal's simulated participants.",
    "broken_rule": "The exclusion rule, frozen at launch, that leaves the participant out of the "
    "report. Empty if they broke none.",
}
_SECONDS = "Time on the page: the browser's measure, or without scripts the server's."

CODEBOOK = {
    "responses": _WHO
    | {
        "item": "The id of the input asked about.",
        "phase": "pre (before explanations) or post (after).",
        "correct": "1 if the answer equals the model's output, else 0.",
        "cell": "The item's stratum: output / right or wrong / whether its edit flips.",
        "answer": "The class that the participant predicted.",
        "model_output": "The model's output; in the counterfactual test, on the edited input.",
        "label": "The true class of the unedited input.",
        "rating": "1 to 7, in the counterfactual test's Post phase; see the ratings table.",
        "seconds": _SECONDS,
        "answered_at": "When the answer was stored, in UTC.",
        "has_keywords": "1 if the input holds a keyword; in the forward test, the share of "
        "the studied examples that do.",
        "studied": "The ids of the participant's learning examples, separated by spaces. "
        "Inside an id, a space is %20 and a percent sign %25.",
        "score_NAME": "An automatic metric of the item's explanation; in the forward test, "
        "the mean over the studied examples.",
    },
    "participants": _WHO
    | {
        "started_at": "When they consented, in UTC.",
        "finished_at": "When their last answer was stored, in UTC, if they finished.",
        "reached": "intro, pre, post (Pre is over) or end.",
        "exclusion_reason": "Why an admin excluded them.",
        "withdrew": "TRUE if they withdrew, which erased their answers.",
        "sequence": "Their sequence of items, counted from 0 and wrapping round the materials'.",
        "quiz_attempts": "Tries at the quiz on the task.",
        "lesson_attempts": "Tries at the quizzes on the arm's explanations, in all.",
        "failed_checks": "Attention checks failed.",
        "flags": "Any of speeding, one answer and failed check, separated by semicolons.",
        "question_NAME": "The reply to one of the study's own questions.",
    },
    "ratings": _WHO
    | {
        "item": "The id of the input whose explanation was rated.",
        "rating": "1 (not at all) to 7 (completely): whether the explanation shows why the "
        "model decided as it did. Control rates whether they can see why, unaided.",
        "score_NAME": "An automatic metric of the explanation.",
    },
    "votes": _WHO
    | {
        "question": "The id of the input whose explanations were compared.",
        "option": "The method of one explanation shown. Each has a row.",
        "position": "Where the option stood on the page, from 1.",
        "votes": "1 if the option was chosen, else 0.",
        "seconds": _SECONDS,
        "has_keywords": "1 if the input holds a keyword, else 0.",
        "score_NAME": "An automatic metric of the option.",
    },
}
