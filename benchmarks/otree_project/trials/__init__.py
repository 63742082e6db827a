"""The least that oTree needs for a prediction: one text and a two-way choice, in each round."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets


class C(BaseConstants):
    NAME_IN_URL = "trials"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 64


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    answer = models.IntegerField(choices=[[0, "bad"], [1, "good"]], widget=widgets.RadioSelect)


class Trial(Page):
    form_model = "player"
    form_fields = ["answer"]


page_sequence = [Trial]
