"""The review server's Flask app: its pages, and the blueprints that hold the other routes."""

from pathlib import Path

from flask import Flask, Response, abort, render_template, send_from_directory

from firsthand import data_cards
from firsthand.review import server_clips, server_drafts, server_routes, trial_routes
from firsthand.review.server_index import ItemIndex
from firsthand.review.server_requests import close_workspace, error_response, workspace

MOST_BODY_BYTES = 4_000_000
_SHARED = Path(data_cards.__file__).with_name("templates")


def create_app(root: Path, index: ItemIndex, cutter: server_clips.ClipCutter) -> Flask:
    """All the routes, not yet guarded.

    Args:
        root: The workspace's folder.
        index: Finds its items.
        cutter: Cuts its clips.
    """
    app = Flask(__name__)
    app.config.update(WORKSPACE=root, MAX_CONTENT_LENGTH=MOST_BODY_BYTES)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions.update(index=index, cutter=cutter)
    app.teardown_appcontext(close_workspace)
    app.register_error_handler(Exception, error_response)
    app.register_blueprint(server_routes.blueprint)
    app.register_blueprint(server_clips.blueprint)
    app.register_blueprint(server_drafts.blueprint)
    app.register_blueprint(trial_routes.blueprint)

    @app.get("/")
    def page() -> str:
        return render_template("review.html", name=workspace().settings.name)

    @app.get("/shared/<name>")
    def shared(name: str) -> Response:
        if not name.endswith((".js", ".css")):
            abort(404)
        return send_from_directory(_SHARED, name)

    @app.after_request
    def not_stored(response: Response) -> Response:
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return app
