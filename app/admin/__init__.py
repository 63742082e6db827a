"""The pages of admins and analysts. One guard stands before all of them."""

from flask import Blueprint

from secondguess.app.admin import access, overview, people, preview, recruiting, results

blueprint = Blueprint("admin", __name__, url_prefix="/admin")
blueprint.before_request(access.guard)
blueprint.context_processor(access.context)
for part in (access, overview, people, preview, recruiting, results):
    blueprint.register_blueprint(part.blueprint)
