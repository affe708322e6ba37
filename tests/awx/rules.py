"""What AWX 24.6 demands of surveys, of their answers and of a launch."""

import json

_DEFAULTS = {"text": str, "textarea": str, "password": str, "multiplechoice": str, "multiselect": str, "integer": int}
_PROMPTS = ("limit", "job_type", "diff_mode")


def check_survey(survey):
    assert [type(survey[key]) for key in ("name", "description", "spec")] == [str, str, list]
    assert len({question["variable"] for question in survey["spec"]}) == len(survey["spec"]) > 0
    for question in survey["spec"]:
        assert [type(question[key]) for key in ("question_name", "variable", "required")] == [str, str, bool]
        kind = _DEFAULTS[question["type"]]
        assert isinstance(question.get("default", kind()), kind)
        assert all(isinstance(question.get(key, 0), int) for key in ("min", "max"))
        if question["type"].startswith("multi"):
            assert {type(choice) for choice in question["choices"]} == {str}
            assert question.get("default", question["choices"][0]) in question["choices"]


def variables(template, answers):
    """Return a job's extra variables. A template that does not prompt for any takes only its survey's."""
    questions = {question["variable"]: question for question in template["survey_spec"]["spec"]}
    assert template["survey_enabled"]
    assert set(answers) <= set(questions)
    given = {name: question["default"] for name, question in questions.items() if "default" in question} | answers
    for name, question in questions.items():
        assert name in given or not question["required"], name
        if name in given:
            assert isinstance(given[name], _DEFAULTS[question["type"]]), name
            assert given[name] in question.get("choices", [given[name]]), name
    return json.loads(template.get("extra_vars", "{}")) | given


def prompts(template, launch):
    """Return those of a node's or a launch's fields that the template must have asked for."""
    given = {key: launch[key] for key in _PROMPTS if launch.get(key)}
    assert all(template[f"ask_{key}_on_launch"] for key in given)
    return given
