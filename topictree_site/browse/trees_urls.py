from django.urls import path

from topictree_site.browse import builds, corrections, exports
from topictree_site.throttling.limits import EXPORTS
from topictree_site.throttling.pages import throttled

urlpatterns = [
    path("c/<int:collection_id>/builds/", builds.builds, name="builds"),
    path("c/<int:collection_id>/builds/start/", builds.rebuild, name="rebuild"),
    path("c/<int:collection_id>/builds/schedule/", builds.schedule, name="schedule_rebuilds"),
    path("builds/<int:pk>/", builds.changes, name="build"),
    path("builds/<int:pk>/make-live/", builds.make_live, name="make_live"),
    path("builds/<int:pk>/poor-fits/", builds.poorly_fitting, name="poor_fits"),
    path("c/<int:collection_id>/corrections/", corrections.corrections, name="corrections"),
    path("c/<int:collection_id>/corrections/ban/", corrections.ban, name="ban_word"),
    path("c/<int:collection_id>/topics/<int:key>/correct/", corrections.correct_topic, name="correct_topic"),
    path("documents/<int:pk>/pin/", corrections.pin, name="pin_document"),
    path("documents/<int:pk>/versions/", corrections.correct_dossier, name="correct_dossier"),
    path("corrections/<int:pk>/undo/", corrections.undo, name="undo_correction"),
    path("c/<int:collection_id>/export/", exports.export, name="export"),
    path("c/<int:collection_id>/export/download/", throttled(EXPORTS)(exports.download_tree), name="download_tree"),
    path("c/<int:collection_id>/export/adopt/", exports.adopt, name="adopt"),
]
